import { RunError } from "../../core/base/errors.js";
import type { Grant, Need, Standing } from "../../core/budget/allowance.js";
import { dollars } from "../../core/budget/balance.js";
import { NANO_PER_USD } from "../../core/budget/spend.js";
import type { AccountStatus } from "./types.js";

// All sums here are in billionths of a dollar.

/** A session may draw ahead for so many calls, but never more than this part of what is free. */
const CALLS_AHEAD = 16;
const SHARE_AHEAD = 1 / 8;

/** What one session has drawn. */
export interface Stake {
  run: string;
  /** The session's `Standing` as far as it has been booked, and the day of that. */
  spent: number;
  collected: number;
  day: string;
  held: number;
}

/** An account as it is stored. */
export interface Book {
  ceiling: number;
  per?: "day" | "month";
  total: number;
  /** Only those of the latest month. */
  days: Record<string, number>;
  stakes: Record<string, Stake>;
  /** What runs have in providers' batches. It counts on the day on which it was sent. */
  parked: { run: string; amount: number; day: string }[];
  /** The cheapest that a call has ever needed. */
  least?: number;
}

export function dayOf(at: number = Date.now()): string {
  return new Date(at).toISOString().slice(0, 10);
}

const monthOf = (day: string): string => day.slice(0, 7);
const sum = (amounts: number[]): number => amounts.reduce((total, each) => total + each, 0);

function totalsOf({ ceiling, per, total, days, stakes, parked }: Book) {
  const period = { day: dayOf(), month: monthOf(dayOf()), all: "" }[per ?? "all"];
  const inPeriod = Object.entries(days).filter(([day]) => day.startsWith(period));
  const spent = per ? sum(inPeriod.map(([, amount]) => amount)) : total;
  const batched = sum(
    parked.filter(({ day }) => day.startsWith(period)).map((each) => each.amount),
  );
  const held = sum(Object.values(stakes).map((stake) => stake.held));
  return { spent, batched, held, free: Math.max(0, ceiling - spent - batched - held) };
}

export function charge(book: Book, day: string, amount: number): void {
  if (amount <= 0) return;
  book.total += amount;
  book.days[day] = (book.days[day] ?? 0) + amount;
  for (const old of Object.keys(book.days)) if (old < monthOf(dayOf())) delete book.days[old];
}

/** Books what is new in a standing. The same one again changes nothing. */
export function report(book: Book, stake: Stake, standing: Standing, day = dayOf()): void {
  const { run } = stake;
  const before = book.parked.find((each) => each.run === run);
  const collected = Math.max(0, standing.collected - stake.collected);
  const spent = Math.max(0, standing.spent - stake.spent);
  charge(book, before?.day ?? day, collected);
  charge(book, day, spent - collected);
  stake.spent += spent;
  stake.collected += collected;
  stake.held = standing.held;
  stake.day = day;

  book.parked = book.parked.filter((each) => each !== before);
  const { parked: amount, parkedAt } = standing;
  if (amount)
    book.parked.push({ run, amount, day: parkedAt ? dayOf(parkedAt) : (before?.day ?? day) });
}

/** Gives a call all that it needs or nothing, so that no two sessions wait for each other's half. */
export function grant(name: string, book: Book, stake: Stake, need?: Need, ahead = false): Grant {
  const { free, held } = totalsOf(book);
  let amount = 0;
  if (need) {
    book.least = Math.min(book.least ?? need.least, need.least);
    const extra = Math.min(CALLS_AHEAD * need.first, Math.floor((free - need.all) * SHARE_AHEAD));
    if (free >= need.all) amount = need.all + (ahead ? extra : 0);
    else if (free >= need.first || held === 0) amount = free;
  }
  stake.held += amount;
  return { amount, othersHold: held > stake.held - amount, refusal: spentError(name, book) };
}

/** Whether no call would fit, even once those in flight have given everything back. */
export function isSpent(book: Book): boolean {
  const { spent, batched } = totalsOf(book);
  return book.ceiling - spent - batched < Math.max(1, book.least ?? 0);
}

export function statusOf(name: string, book: Book): AccountStatus {
  const { spent, batched, held, free } = totalsOf(book);
  const { ceiling, per = null } = book;
  const next = new Date(dayOf());
  if (per === "day") next.setUTCDate(next.getUTCDate() + 1);
  else next.setUTCMonth(next.getUTCMonth() + 1, 1);
  return {
    name,
    usd: ceiling / NANO_PER_USD,
    per,
    spentUsd: spent / NANO_PER_USD,
    reservedUsd: (batched + held) / NANO_PER_USD,
    leftUsd: free / NANO_PER_USD,
    renewsAt: per && next.getTime(),
  };
}

export function spentError(name: string, book: Book): (needed: number) => RunError {
  return (needed) => {
    const { usd, per, renewsAt } = statusOf(name, book);
    const { spent, batched } = totalsOf(book);
    const facts = [
      `${dollars(spent)} of its $${usd}${per ? ` a ${per}` : ""} is spent`,
      batched > 0 && `${dollars(batched)} is reserved in providers' batches`,
      needed > 0 && `the call could cost ${dollars(needed)} or more`,
    ];
    const renewal = renewsAt ? ` It renews on ${dayOf(renewsAt)} at 00:00 UTC.` : "";
    return new RunError(
      "budget",
      `The account "${name}" cannot cover the next call: ${facts.filter(Boolean).join("; ")}.${renewal}`,
      { details: { unit: "usd", scope: null, account: name, ...(renewsAt && { renewsAt }) } },
    );
  };
}
