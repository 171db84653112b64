/** HTTP/1.1 on bare keep-alive sockets. node:http's client costs more than a fast server, which would then sit idle. */
import { connect } from "node:net";
import { StringDecoder } from "node:string_decoder";

/** A generator that is fed chunks, and returns when it has read one response. */
function* readResponse(onHead) {
  let buffer = yield;
  function* upTo(mark) {
    while (!buffer.includes(mark)) buffer = Buffer.concat([buffer, yield]);
    const text = buffer.toString("latin1", 0, buffer.indexOf(mark));
    buffer = buffer.subarray(text.length + mark.length);
    return text;
  }
  const head = yield* upTo("\r\n\r\n");
  const body = onHead(Number(head.slice(9, 12)), head);
  const decoder = new StringDecoder();
  function* take(length) {
    for (let left = length; left > 0; ) {
      if (buffer.length === 0) buffer = yield;
      const part = buffer.subarray(0, left);
      buffer = buffer.subarray(part.length);
      left -= part.length;
      body.data(decoder.write(part));
    }
  }
  if (/^transfer-encoding: chunked/im.test(head)) {
    for (let length = -1; length !== 0; yield* upTo("\r\n")) {
      length = Number.parseInt(yield* upTo("\r\n"), 16);
      yield* take(length);
    }
  } else yield* take(Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0));
  return body;
}

/** `request(method, path, headers, body, onHead)`, where `onHead(status, head)` returns `{ data(text), end() }`. */
export function httpPool({ url, defer }, fail) {
  const { hostname, port, host } = new URL(url);
  const all = new Set();
  const idle = new Set();

  function open() {
    const socket = connect({ host: hostname, port, noDelay: true });
    all.add(socket);
    socket.on("error", fail);
    socket.on("close", () => idle.delete(socket) || fail(new Error("The server closed a connection in use")));
    return socket.on("data", (chunk) => {
      const { done, value: body } = socket.response.next(chunk);
      if (!done) return;
      idle.add(socket);
      body.end();
    });
  }

  function close() {
    // A reset leaves no port waiting, of which thousands of streams would use too many.
    for (const socket of all) if (!socket.destroyed) socket.resetAndDestroy();
  }

  defer(close);
  return {
    request(method, path, headers, body, onHead) {
      const [socket = open()] = idle;
      idle.delete(socket);
      socket.response = readResponse(onHead);
      socket.response.next();
      let head = `${method} ${path} HTTP/1.1\r\nhost: ${host}\r\n`;
      for (const name in headers) if (headers[name] !== undefined) head += `${name}: ${headers[name]}\r\n`;
      if (body) head += `content-length: ${Buffer.byteLength(body)}\r\n`;
      socket.write(`${head}\r\n${body}`);
    },
    close,
  };
}
