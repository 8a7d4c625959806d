// Proxies on loopback. Whatever they are asked for, they connect only to the loopback port that `routes` gives for it.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { onTestFinished } from "vitest";

export async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

export const serve = (handle) => listen(http.createServer(handle));

export async function closedPort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function join(socket, port, greeting) {
  const far = net.connect(port, "127.0.0.1", () => {
    socket.write(greeting);
    socket.pipe(far).pipe(socket);
  });
  far.on("error", () => socket.destroy());
  socket.on("close", () => far.destroy());
}

export async function httpProxy(routes, login = undefined) {
  const asked = [];
  const refusal = (request, host) => {
    asked.push(`${request.method} ${request.url}`);
    if (login && request.headers["proxy-authorization"] !== `Basic ${btoa(login)}`) return 407;
    return routes[host] ? undefined : 403;
  };
  const server = http.createServer((request, response) => {
    const { hostname, pathname, search } = new URL(request.url);
    const status = refusal(request, hostname);
    if (status) return response.writeHead(status).end();
    const { method, headers } = request;
    const far = http.request({ host: "127.0.0.1", port: routes[hostname], path: pathname + search, method, headers });
    far.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    response.on("close", () => far.destroy());
    request.pipe(far.on("error", () => response.destroy()));
  });
  server.on("connect", (request, socket) => {
    const host = request.url.replace(/:\d+$/, "");
    const status = refusal(request, host);
    if (status) socket.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n\r\n`);
    else join(socket, routes[host], "HTTP/1.1 200 OK\r\n\r\n");
  });
  return { asked, address: `127.0.0.1:${await listen(server)}` };
}

export async function socksProxy(routes) {
  const asked = [];
  const server = net.createServer((socket) => {
    socket.once("data", ([version]) => {
      if (version !== 5) return socket.destroy();
      socket.write(Buffer.of(5, 0));
      socket.once("data", (request) => {
        const host = request[3] === 3 ? request.subarray(5, -2).toString() : request.subarray(4, 8).join(".");
        const reply = (code) => Buffer.of(5, code, 0, 1, 0, 0, 0, 0, 0, 0);
        asked.push(host);
        if (routes[host]) join(socket, routes[host], reply(0));
        else socket.end(reply(2));
      });
    });
  });
  return { asked, address: `127.0.0.1:${await listen(server)}` };
}
