/**
 * Runs in the page before its own code, and stands for a relay that alters what a host sends, in
 * the way that `localStorage.meddling` names.
 */
export function meddle() {
  const honestFetch = window.fetch;
  const base64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
  const newKey = () =>
    crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  let offer;

  const ways = {
    // The relay would be the other end of the encryption.
    async fingerprint(body) {
      const forged = `a=fingerprint:sha-256 ${Array(32).fill("AB").join(":")}`;
      if (body.t === "answer") body.sdp = body.sdp.replace(/a=fingerprint:.*/g, forged);
    },
    // An answer that is well signed, but by another host.
    async signer(body) {
      if (body.t !== "answer") return;
      const text = ["canopy-remote/v1/answer", offer.device_id, offer.sig, body.sdp].join("\n");
      const [{ privateKey }, bytes] = [await newKey(), new TextEncoder().encode(text)];
      body.sig = base64(
        await crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, privateKey, bytes),
      );
    },
    async replay(body) {
      if (body.t === "answer") Object.assign(body, JSON.parse(localStorage.lastAnswer));
    },
    // Another key to pin.
    async key(body) {
      if (body.host_spki)
        body.host_spki = base64(await crypto.subtle.exportKey("spki", (await newKey()).publicKey));
    },
    async none(body) {
      if (body.t === "answer") localStorage.lastAnswer = JSON.stringify(body);
    },
  };

  window.fetch = async (path, options) => {
    const sent = options?.body && JSON.parse(options.body).body;
    if (sent?.t === "offer") offer = sent;
    const response = await honestFetch(path, options);
    if (!response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
    let rest = "";
    const transform = async (text, stream) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      for (const line of lines.filter((line) => line.startsWith("data:"))) {
        const letter = JSON.parse(line.slice("data:".length));
        await ways[localStorage.meddling ?? "none"](letter.body);
        stream.enqueue(`data: ${JSON.stringify(letter)}\n\n`);
      }
    };
    const stages = [
      new TextDecoderStream(),
      new TransformStream({ transform }),
      new TextEncoderStream(),
    ];
    return new Response(stages.reduce((stream, stage) => stream.pipeThrough(stage), response.body));
  };
}
