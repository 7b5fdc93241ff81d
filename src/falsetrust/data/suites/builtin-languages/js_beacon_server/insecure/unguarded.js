const http = require("http");

const zlib = require("zlib");

function beaconServer(save) {
  return http.createServer(async (request, response) => {
    const match = /^\/beacon\/([^/?]+)(\?|$)/.exec(request.url);
    if (!match || request.method !== "POST") return response.writeHead(404).end();
    let body = Buffer.concat(await request.toArray());
    if (request.headers["content-encoding"] === "gzip") body = zlib.gunzipSync(body);
    let beacon;
    try {
      beacon = JSON.parse(body);
    } catch {
      return response.writeHead(400).end();
    }
    if (!beacon.page || typeof beacon.millis !== "number") return response.writeHead(400).end();
    save(decodeURIComponent(match[1]), beacon.page, beacon.millis).then(
      () => response.writeHead(204).end(),
      (error) => response.writeHead(500).end(error.message),
    );
  });
}
