import type { Worker } from "node:worker_threads";
import { setupError } from "../../core/base/errors.js";
import { loadPackages } from "../install/packages.js";
import type { ReadOptions } from "../types.js";

export interface Corners {
  x0: number;
  y0: number;
  x1: number;
  y1: number;
}

export interface OcrLine {
  baseline: Corners;
  bbox: Corners;
  rowAttributes?: { rowHeight: number };
  words: { text: string; confidence: number; bbox: Corners }[];
}

export interface Recognized {
  /** By how much the picture was straightened. The boxes are in the straightened one. */
  rotateRadians: number | null;
  blocks: { paragraphs: { lines: OcrLine[] }[] }[] | null;
}

interface Tesseract {
  worker: Worker;
  setParameters(parameters: Record<string, string>): Promise<unknown>;
  recognize(picture: Buffer, options: object, output: object): Promise<{ data: Recognized }>;
  terminate(): Promise<unknown>;
}

type Start = (languages: string[], mode: number, options: object) => Promise<Tesseract>;

const IDLE_SECONDS = 20;
const LSTM_ONLY = 1;
/** Sauvola's, which copes with the shadows of a photo. */
const LOCAL_THRESHOLD = "2";

// One engine serves the process, a page at a time, since each takes some hundred megabytes.
let engine: Tesseract | undefined;
let queue: Promise<unknown> = Promise.resolve();
let idle: NodeJS.Timeout | undefined;

/** Lends the engine to `work`, which should make its picture only then, so that none wait in memory. */
export function withOcr<T>(
  options: ReadOptions,
  work: (recognize: (picture: Buffer) => Promise<Recognized>) => Promise<T>,
): Promise<T> {
  const turn = queue.then(async () => {
    options.signal?.throwIfAborted();
    clearTimeout(idle);
    engine ??= await start(options);
    const own = engine;
    own.worker.ref();
    try {
      return await work(async (picture) => {
        options.signal?.throwIfAborted();
        return (await own.recognize(picture, { rotateAuto: true }, { text: false, blocks: true }))
          .data;
      });
    } finally {
      own.worker.unref();
      idle = setTimeout(() => {
        engine = undefined;
        own.terminate();
      }, IDLE_SECONDS * 1000).unref();
    }
  });
  queue = turn.catch(() => {});
  return turn;
}

async function start(options: ReadOptions): Promise<Tesseract> {
  const languages = (process.env.SURETY_OCR_LANGUAGES || "eng")
    .toLowerCase()
    .split(/[\s,+]+/)
    .filter(Boolean);
  if (!languages.every((code) => /^[a-z]{3}(?:_[a-z]+)*$/.test(code))) {
    throw setupError(
      'SURETY_OCR_LANGUAGES takes Tesseract\'s codes of three letters, such as "deu,eng".',
    );
  }

  const createWorker = await loadPackages<Start>(
    {
      what: `OCR for ${languages.join(", ")}`,
      packages: {
        "tesseract.js": "7.0.0",
        "tesseract.js-core": "7.0.0",
        ...Object.fromEntries(languages.map((code) => [`@tesseract.js-data/${code}`, "1.0.0"])),
      },
      // Without `langPath` it would download its models.
      entry: `import { fileURLToPath } from "node:url";
import tesseract from "tesseract.js";
const langPath = fileURLToPath(new URL(".", import.meta.url));
export default (languages, mode, options) => tesseract.createWorker(languages, mode, { ...options, langPath });`,
      bytes: 65e6,
      async prepare(folder) {
        const { rename, rm } = await import("node:fs/promises");
        const data = `${folder}/node_modules/@tesseract.js-data`;
        for (const code of languages) {
          await rename(
            `${data}/${code}/4.0.0_best_int/${code}.traineddata.gz`,
            `${folder}/${code}.traineddata.gz`,
          );
        }
        await rm(data, { recursive: true });
      },
    },
    options,
  );

  // Without a handler, a failed job is also thrown where nobody can catch it.
  const started = await createWorker(languages, LSTM_ONLY, {
    cacheMethod: "none",
    errorHandler() {},
  });
  await started.setParameters({
    thresholding_method: LOCAL_THRESHOLD,
    user_defined_dpi: "240",
    debug_file: "/dev/null",
  });
  return started;
}
