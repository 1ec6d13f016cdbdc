// Builds the dashboard as the shell's own configuration does, with no extension built in.
const configure = require('@rancher/shell/vue.config');

module.exports = { ...configure(__dirname, { excludes: [] }), productionSourceMap: false, lintOnSave: false };
