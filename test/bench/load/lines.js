/** Calls `each` with every line of a stream. Only new data is searched, so a long line costs linear time. */
export function readLines(stream, each) {
  let held = [];
  stream.on("data", (chunk) => {
    const end = chunk.lastIndexOf(10);
    if (end < 0) return held.push(chunk);
    const whole = held.length > 0 ? Buffer.concat([...held, chunk.subarray(0, end)]) : chunk.subarray(0, end);
    held = end + 1 < chunk.length ? [chunk.subarray(end + 1)] : [];
    for (const line of whole.toString().split("\n")) each(line);
  });
}

/** A function that sends a line. The lines of one turn share a write. */
export function lineWriter(stream) {
  let waiting = "";
  function flush() {
    stream.write(waiting);
    waiting = "";
  }
  return (line) => {
    if (!waiting) process.nextTick(flush);
    waiting += `${line}\n`;
  };
}

/** A function that sends a WebSocket message. The messages of one turn share a write. */
export const frameWriter = (webSocket, socket) => (text) => {
  if (!socket.writableCorked) {
    socket.cork();
    process.nextTick(() => socket.uncork());
  }
  webSocket.send(text);
};
