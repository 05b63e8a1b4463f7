/** The frames of a server-sent event stream, as `{ event, data, id }` or `{ comment }`. */
export async function* frames(response) {
  let rest = "";
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const blocks = (rest + text).split("\n\n");
    rest = blocks.pop();

    for (const block of blocks) {
      const fields = block.split("\n").map((line) => /^(\w*): (.*)$/s.exec(line));
      const frame = Object.fromEntries(fields.map(([, name, value]) => [name || "comment", value]));
      yield frame.data ? { ...frame, data: JSON.parse(frame.data) } : frame;
    }
  }
}

/** The events up to the end of the stream, or up to the first for which `enough` holds. */
export async function eventsOf(response, enough = () => false) {
  const events = [];
  for await (const frame of frames(response)) {
    if (frame.data) events.push(frame);
    if (frame.data && enough(frame)) break;
  }
  return events;
}
