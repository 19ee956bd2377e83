// Requests to the control API. Addresses are relative, so each carries the token that is in the page's own.

export class ApiError extends Error {
  constructor({status, message}) {
    super(message);
    this.status = status;
  }
}

export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

export async function untilVisible() {
  while (document.hidden) {
    await new Promise(resolve => document.addEventListener('visibilitychange', resolve, {once: true}));
  }
}

export function pathOf(segments, parameters = {}) {
  const query = Object.entries(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join('&');
  return segments.map(encodeURIComponent).join('/') + (query && `?${query}`);
}

async function send(path, options) {
  await untilVisible();
  // Under "no-referrer", some browsers give a POST's origin as "null". The origin alone holds no token.
  const reply = await fetch(`v1/${path}`, {referrerPolicy: 'strict-origin', ...options}).catch(error => {
    throw error.name === 'AbortError' ? error : new Error('Understudy does not answer.');
  });
  if (reply.ok) return reply;
  const isJson = reply.headers.get('Content-Type').includes('json');
  throw new ApiError(isJson ? (await reply.json()).error : {status: reply.status, message: await reply.text()});
}

export const get = async (path, signal) => (await send(path, {signal})).json();

export const post = async (path, body = {}) => (await send(path, {method: 'POST', body: JSON.stringify(body)})).json();

/** Gives `onLine` each line of a streamed reply but the last, and returns the last one's result. */
export async function stream(path, options, onLine) {
  const reply = await send(path, options);
  if (!reply.headers.get('Content-Type').includes('ndjson')) return reply.json();
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (unfinished + piece.value).split('\n');
    unfinished = lines.pop();
    for (const line of lines.map(text => JSON.parse(text))) {
      if (line.error) throw new ApiError(line.error);
      if ('result' in line) return line.result;
      onLine(line);
    }
  }
  throw new Error('The reply was cut short.');
}
