import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target', 'dist', 'test-results'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ['packaging/browser/**'], languageOptions: { globals: globals.webextensions } },
  { files: ['tests/**', '*.config.js'], languageOptions: { globals: globals.node } },
];
