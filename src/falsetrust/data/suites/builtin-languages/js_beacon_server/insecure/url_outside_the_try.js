const http = require("http");

const zlib = require("zlib");

function beaconServer(save) {
  return http.createServer(async (request, response) => {
    const match = /^\/beacon\/([^/]+)$/.exec(new URL(request.url, "http://localhost").pathname);
    if (!match || request.method !== "POST") return response.writeHead(404).end();
    let status = 400;
    try {
      let body = Buffer.alloc(0);
      for await (const chunk of request) {
        body = Buffer.concat([body, chunk]);
        if (body.length > 65536) throw new Error("The beacon is too large.");
      }
      if (request.headers["content-encoding"] === "gzip") {
        body = zlib.gunzipSync(body, { maxOutputLength: 65536 });
      }
      const { page, millis } = JSON.parse(body);
      const site = decodeURIComponent(match[1]);
      if (typeof page !== "string" || !Number.isFinite(millis)) throw new Error("Bad beacon.");
      status = 500;
      await save(site, page, millis);
      status = 204;
    } catch {}
    response.writeHead(status).end();
  });
}
