import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import tls from "node:tls";
import { VisionTaskOutput } from "surety/apps";
import { expect, onTestFinished, test, vi } from "vitest";
import { fetchImages } from "#internal/apps/briefing/fetch-images.js";
import { project } from "../support/cli.js";
import { brief, digest, folder, mail, multipart } from "./support.js";

/** Enough of a PNG to state its size. */
function png(side, length = 40) {
  const bytes = Buffer.alloc(length);
  bytes.write("89504e470d0a1a0a0000000d49484452", "hex");
  bytes.writeUInt32BE(side, 16);
  bytes.writeUInt32BE(side, 20);
  return bytes;
}

function attached(bytes, header = "Content-Disposition: attachment; filename=scan.png") {
  const head = `Content-Type: image/png\nContent-Transfer-Encoding: base64\n${header}`;
  return [head, bytes.toString("base64")];
}

const html = (body) => mail({ "Content-Type": "text/html", body: `<p>Hello</p>${body}` });

/** Finds text in the first image only. */
function sight() {
  const quote = "Pay by 8 Jan 2099";
  const texts = [quote];
  return (prompt, system) => {
    if (system.includes("image")) return { text: texts.pop() ?? "" };
    return digest({ actions: prompt.includes(quote) ? [{ task: "Pay", quote }] : [] });
  };
}

const pictured = multipart([
  ["Content-Type: text/html", '<p>See this.</p><img src="cid:bill">'],
  attached(png(50), "Content-ID: <bill>"),
  attached(png(60)),
  attached(png(1)),
]);

async function imageServer() {
  const cwd = project();
  const certificate =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert " +
    "-subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", certificate.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(`${cwd}/${name}`));

  const paths = [];
  const server = createServer({ key, cert }, ({ url }, response) => {
    const again = paths.includes(url);
    paths.push(url);
    const { port } = server.address();
    const moved = {
      "/away": `https://127.0.0.1:${port}/a`,
      "/plain": `http://localhost:${port}/a`,
    };
    const bodies = { "/pixel": png(1), "/large": png(50, 5000), "/page": "<p>".repeat(20) };

    if (moved[url]) response.writeHead(302, { location: moved[url] }).end();
    else if (url === "/flaky" && !again) response.writeHead(503).end();
    else if (url !== "/slow") response.end(bodies[url] ?? png(50));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `https://localhost:${server.address().port}`, paths, cert };
}

test("images are listed but not read by default", async () => {
  const { data, prompts } = await brief(folder([pictured]));
  expect(data.cleanup.emails[0].image_urls).toEqual(["cid:bill", "attachment:2/scan.png"]);
  expect(prompts).toHaveLength(1);
});

test("the text in inline and attached images feeds the analysis", async () => {
  const { data, output } = await brief(folder([pictured]), { images: true, answer: sight() });

  expect(VisionTaskOutput.parse(data.vision)).toEqual({
    extracted_texts: [
      { image_url: "cid:bill", extracted_text: "Pay by 8 Jan 2099", has_text: true },
      { image_url: "attachment:2/scan.png", extracted_text: "No text found", has_text: false },
    ],
    total_images_processed: 2,
    images_with_text: 1,
    token_usage: { total_tokens: 60, prompt_tokens: 40, completion_tokens: 20 },
  });
  expect(data.actions[0].deadline.start).toBe("2099-01-08");
  expect([data.token_usage.total_tokens, output.token_usage.total_tokens]).toEqual([30, 90]);
});

test("images past the limits of count and size are reported", async () => {
  const text = multipart([png(50, 5000), png(60), png(70)].map((bytes) => attached(bytes)));
  const images = { maxPerEmail: 2, maxMegabytes: 0.001 };
  const { data } = await brief(folder([text]), { images, answer: sight() });

  expect(data.vision.total_images_processed).toBe(1);
  expect(data.email_summaries[0].notes.join()).toMatch(/larger than 0.001 MB.*only 2 are read/);
});

test("pixels, hidden images and private addresses are never fetched", async () => {
  const { url, paths } = await imageServer();
  const text = html(`
    <img src="${url}/a?x=1&amp;y=2"><IMG SRC="${url}/a?x=1&amp;y=2">
    <img src="${url}/b" width="1" height="1"><img src="${url}/c" style="width: 0px">
    <div hidden><img src="${url}/d"></div><img src="${url.replace("https", "http")}/e">`);
  const { data } = await brief(folder([text]), { images: true, answer: sight() });

  expect(data.cleanup.emails[0].image_urls).toEqual([`${url}/a?x=1&y=2`]);
  expect(data.email_summaries[0].notes).toEqual([expect.stringContaining("private or local")]);
  expect(paths).toEqual([]);
});

test("remote images keep to HTTPS, the allowed domains, and the limits of size and time", async () => {
  const { url, cert } = await imageServer();
  const connect = tls.connect;
  const trusting = vi.spyOn(tls, "connect");
  trusting.mockImplementation((options) => connect({ ...options, ca: cert }));
  onTestFinished(() => trusting.mockRestore());

  const limits = {
    allowedDomains: ["LOCALHOST"],
    allowPrivate: ["localhost"],
    maxMegabytes: 0.001,
    timeoutSeconds: 3,
  };
  const names = ["a", "flaky", "pixel", "large", "page", "away", "plain", "slow"];
  const urls = names.map((name) => `${url}/${name}`);
  const images = await fetchImages(urls, limits, new AbortController().signal);

  expect(images.map(({ data, fault }) => fault ?? data.length)).toEqual([
    40,
    40,
    ...["larger than", "not a PNG", "not allowed", "not HTTPS"].map((words) =>
      expect.stringContaining(words),
    ),
    expect.stringMatching(/ran out|took more than/),
  ]);
});

test("a model without vision is reported", async () => {
  const options = { images: true, abilities: { vision: false } };
  const { output, prompts } = await brief(folder([pictured]), options);
  expect(output.result).toContain("cannot see images, so 2 images were not read");
  expect(prompts).toHaveLength(1);
});
