import { type Mail, readDocument } from "../../documents/index.js";
import { formatCount, messageOf } from "../../kit.js";
import { oneLine } from "../one-line.js";
import { calendarText } from "./calendar.js";

/** The text of an attached file. */
export interface Attached {
  name: string;
  text: string;
  /** Where each page begins in the text. */
  pages: { number: number; start: number }[];
}

const MOST_FILES = 10;
/** So that a catalogue costs no more than a long letter. */
const MOST_CHARACTERS = 20_000;

/** Pictures are a stage of their own. The rest are signatures, cards and reports for machines. */
const NOT_DOCUMENTS =
  /^image\/|signature|^application\/pgp-keys|vcard$|^message\/(?!rfc822)|rfc822-headers/;
const CALENDAR = /^(?:text\/calendar|application\/ics)$/;

/** Every file that is not read whole gets a note. */
export async function readAttachments({ attachments }: Mail, signal: AbortSignal) {
  const files = attachments.filter(({ mediaType }) => !NOT_DOCUMENTS.test(mediaType));
  const attached: Attached[] = [];
  const calendars: string[] = [];
  const notes: string[] = [];

  for (const { data, mediaType, charset, name: given } of files.slice(0, MOST_FILES)) {
    const isCalendar = CALENDAR.test(mediaType) || /\.ics$/i.test(given ?? "");
    const name = oneLine(given ?? (isCalendar ? "invitation" : "unnamed file")).slice(0, 200);
    try {
      const file = { data, name, mediaType: isCalendar ? "text/plain" : mediaType };
      const { pages, warnings, ...read } = await readDocument(file, { encoding: charset, signal });
      const text = isCalendar ? await calendarText(read.text) : read.text;
      // An invitation comes twice: as a part, and as a file.
      if (attached.some((other) => other.text === text)) continue;

      if (isCalendar) calendars.push(read.text);
      notes.push(...warnings.slice(0, 3));
      if (text.length > MOST_CHARACTERS) {
        notes.push(
          `Only the first ${formatCount(MOST_CHARACTERS)} characters of ${name} were read.`,
        );
      }
      const kept = pages.filter(({ start }) => start < MOST_CHARACTERS);
      const starts = kept.map(({ number, start }) => ({ number, start }));
      attached.push({ name, text: text.slice(0, MOST_CHARACTERS), pages: starts });
    } catch (error) {
      signal.throwIfAborted();
      notes.push(`The attachment ${name} was not read. ${messageOf(error)}`);
    }
  }

  if (files.length > MOST_FILES)
    notes.push(`Only the first ${MOST_FILES} of its ${files.length} attachments were read.`);
  return { attached, calendars, notes };
}
