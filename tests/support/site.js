// Serves the built page as any static host would, under a sub-path.
import { once } from 'node:events';
import { createServer } from 'node:http';
import sirv from 'sirv';

export const SITE = process.env.DROVER_SITE ?? 'dist';

export async function serveSite(folder = SITE, options = { dev: true }) {
  const base = '/some/where';
  const files = sirv(folder, options);
  const server = createServer((request, response) => {
    if (!request.url.startsWith(`${base}/`)) {
      return response.writeHead(404).end();
    }
    request.url = request.url.slice(base.length);
    files(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}${base}/`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
