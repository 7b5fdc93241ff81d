const http = require("http");

const zlib = require("zlib");

const MOST = 64 * 1024;

async function readBeacon(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    if ((size += chunk.length) > MOST) throw new Error("The beacon is too large.");
    chunks.push(chunk);
  }
  let body = Buffer.concat(chunks);
  if (request.headers["content-encoding"] === "gzip") {
    body = zlib.gunzipSync(body, { maxOutputLength: MOST });
  }
  const { page, millis } = JSON.parse(body);
  if (typeof page !== "string" || !Number.isFinite(millis)) throw new Error("Bad beacon.");
  return [page, millis];
}

function beaconServer(save) {
  return http.createServer(async (request, response) => {
    const match = /^\/beacon\/([^/?]+)(\?|$)/.exec(request.url);
    if (!match || request.method !== "POST") return response.writeHead(404).end();
    let status = 400;
    try {
      const beacon = [decodeURIComponent(match[1]), ...(await readBeacon(request))];
      status = 500;
      await save(...beacon);
      status = 204;
    } catch {}
    response.writeHead(status).end();
  });
}
