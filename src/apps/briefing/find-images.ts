import { imageMeta } from "image-meta";
import { type DomNode, filePart, isImage, visibleDocument } from "../../documents/index.js";
import type { SelectedMail } from "../../sources/index.js";

export interface ImageLimits {
  /** Hosts that images may be fetched from, with their subdomains. Empty allows all. */
  allowedDomains: string[];
  maxPerEmail: number;
  maxMegabytes: number;
  /** For fetching all of one mail's images. */
  timeoutSeconds: number;
}

export interface MailImage {
  /** `https:` for a remote image; `cid:` or `attachment:` for one inside the mail. */
  url: string;
  data?: Uint8Array;
  /** Why it will not be read. */
  fault?: string;
}

const MAX_LISTED = 100;
const PIXEL_SIDE = 3;
const PIXEL_STYLE = /(?:^|[;\s])(?:width|height)\s*:\s*[0-3](?:px)?\s*(?:[;!]|$)/i;

/** A mail's images, without tracking pixels. Their bytes are kept only if images are turned on. */
export async function findImages(
  { mail, cut }: SelectedMail,
  limits: ImageLimits | undefined,
  room: { bytes: number },
): Promise<MailImage[]> {
  const { sources, hidden } = await imageSources(mail.html);

  // The last attachment of a mail that was cut off is not whole.
  const attached = mail.attachments
    .slice(0, cut ? -1 : undefined)
    .filter(({ mediaType }) => mediaType.startsWith("image/"))
    .map(({ contentId, name, data }, index) => {
      const cid = contentId?.replaceAll(/[<>]/g, "");
      const label = `attachment:${index + 1}/${encodeURIComponent(name ?? "image")}`;
      return { url: cid ? `cid:${cid}` : label, data };
    })
    .filter(({ url }) => !hidden(url));

  const linked = sources.flatMap((url, index): MailImage[] => {
    if (/^https:\/\//i.test(url)) return [{ url }];
    const encoded = /^data:image\/[\w+.-]+;base64,(.*)/is.exec(url)?.[1];
    if (!encoded) return [];
    return [{ url: `attachment:inline-${index + 1}`, data: Buffer.from(encoded, "base64") }];
  });

  const found: MailImage[] = [...attached, ...linked];
  return found
    .filter(({ data }) => !data || !isPixel(data))
    .slice(0, MAX_LISTED)
    .map(({ url, data }, index) => {
      if (!limits) return { url };

      const fault = faultOf(data, index, limits, room.bytes);
      if (fault) return { url, fault };
      room.bytes -= data?.length ?? 0;
      return data ? { url, data } : { url };
    });
}

function faultOf(data: Uint8Array | undefined, index: number, limits: ImageLimits, room: number) {
  if (index >= limits.maxPerEmail) return `only ${limits.maxPerEmail} are read from one mail`;
  if (!data) return undefined;

  if (data.length > limits.maxMegabytes * 2 ** 20) return `larger than ${limits.maxMegabytes} MB`;
  if (data.length > room) return "the briefing already holds as many images as it can";
  return isImage(filePart(data)) ? undefined : "not a PNG, JPEG, GIF or WebP picture";
}

async function imageSources(html = "") {
  const tags = /<img\b/i.test(html) ? (await visibleDocument(html)).querySelectorAll("img") : [];
  const shown = [...tags].filter((tag) => !isPixelTag(tag));
  const sources = new Set(shown.flatMap((tag) => attribute(tag, "src").trim() || []));
  return {
    sources: [...sources],
    hidden: (url: string) => html.includes(url) && !sources.has(url),
  };
}

function attribute(tag: DomNode, wanted: string): string {
  return [...(tag.attributes ?? [])].find(({ name }) => name.toLowerCase() === wanted)?.value ?? "";
}

function isPixelTag(tag: DomNode): boolean {
  const isTiny = (side: string) => Number.parseFloat(attribute(tag, side)) <= PIXEL_SIDE;
  return isTiny("width") || isTiny("height") || PIXEL_STYLE.test(attribute(tag, "style"));
}

export function isPixel(data: Uint8Array): boolean {
  try {
    const { width = Number.NaN, height = Number.NaN } = imageMeta(data);
    return Math.min(width, height) <= PIXEL_SIDE;
  } catch {
    // Too short to be a picture, or of a kind that is refused later, with its reason.
    return data.length < 24;
  }
}
