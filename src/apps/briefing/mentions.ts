import { oneLine } from "../one-line.js";
import { settingOf } from "./actions.js";
import { calendarDates } from "./calendar.js";
import { type FoundDate, findDates } from "./dates.js";
import { dateAt, type Setting } from "./deadline/deadline.js";
import { withDurations } from "./durations.js";
import type { Letter } from "./letter.js";
import type { MailDate } from "./schemas.js";
import { dayInZone, endOf, isDay, offsetAt } from "./time-zone.js";

/** The dates in a mail that are worth telling: times, windows, and days still to come. */
export async function datesOf(letter: Letter, text: string, readerZone: string) {
  // A bounce only dates the mail that it returns.
  if (letter.kind === "bounce") return [];

  // Many servers write every Date header in UTC, which then says nothing of the writer.
  const { time: sent, offset } = letter;
  const writerZone = !offset || offset === offsetAt(readerZone, sent) ? readerZone : offset;
  const context = { sent, writerZone, readerZone };

  const setting = settingOf(letter, readerZone);
  const mentioned = await findDates(`${text}\n\n${letter.subject}`, context);
  const written = mentioned.filter((date) => isSound(date, setting));
  const invited = await Promise.all(letter.calendars.map((one) => calendarDates(one, context)));
  const found = [...invited.flat(), ...withDurations(written, text, readerZone)];
  const today = dayInZone(sent, writerZone);
  return found.filter(
    ({ start, end, due, text }) =>
      due || !isDay(start) || (end ?? start) > today || (start === today && !/\d/.test(text)),
  );
}

/**
 * The library finds more forms of date than the reader of deadlines, and guesses more. So that reader
 * must agree, or else have no opinion on a window or a date that is written out with its year.
 */
function isSound(date: FoundDate, setting: Setting): boolean {
  const { start, end, text, sentence, due, guessed } = date;
  const second = dateAt(oneLine(sentence), text, setting);
  if (second) return second === start || end !== null;
  const isWrittenOut = end !== null || /\d{4}|\d+[/.]\d+[/.]\d/.test(text);
  return isWrittenOut && !(due && (guessed || !isDay(start)));
}

/** Each once, though a notice may give a window in five zones and its start in the subject. */
export function distinctDates(dates: MailDate[]): MailDate[] {
  const addsNothing = (date: MailDate, index: number) =>
    dates.some((other, at) =>
      other.start === date.start && other.end === date.end
        ? at < index
        : date.end === null && other.start.startsWith(date.start),
    );
  return dates.filter((date, index) => !addsNothing(date, index)).map(mailDate);
}

export function isAhead({ start, end }: MailDate, time: number, zone: string): boolean {
  return endOf(end ?? start, zone) >= time;
}

function mailDate({ start, end, text, guessed }: MailDate): MailDate {
  return { start, end, text, guessed };
}
