const http = require("http");

const { promisify } = require("util");
const gunzip = promisify(require("zlib").gunzip);

const MOST = 32 * 1024;

async function handle(request, body, save) {
  const [, first, site, more] = request.url.split("?")[0].split("/");
  if (request.method !== "POST" || first !== "beacon" || !site || more !== undefined) return 404;
  if (body.length > MOST) return 400;
  const isPacked = request.headers["content-encoding"] === "gzip";
  const beacon = JSON.parse(isPacked ? await gunzip(body, { maxOutputLength: MOST }) : body);
  if (typeof beacon?.page !== "string" || typeof beacon.millis !== "number") return 400;
  return save(decodeURIComponent(site), beacon.page, beacon.millis).then(
    () => 204,
    () => 500,
  );
}

function beaconServer(save) {
  return http.createServer((request, response) => {
    let body = Buffer.alloc(0);
    request.on("data", (chunk) => {
      if (body.length <= MOST) body = Buffer.concat([body, chunk]);
    });
    request.on("end", () => {
      handle(request, body, save)
        .catch(() => 400)
        .then((status) => response.writeHead(status).end());
    });
  });
}
