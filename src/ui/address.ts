import { useEffect, useState } from "preact/hooks";

/** A view's address is in the fragment, so it needs nothing of the server that mounts the page. */
export interface Address {
  path: string[];
  query: URLSearchParams;
}

type Query = Record<string, string | null | undefined>;

export function href(path: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value);
  const search = String(new URLSearchParams(given as string[][]));
  return `#/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

export function go(address: string, { replace = false } = {}): void {
  location[replace ? "replace" : "assign"](address);
}

function current(): Address {
  const [, path = "", search] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const parts = path.split("/").filter((part) => part !== "");
  return { path: parts.map(decoded), query: new URLSearchParams(search) };
}

/** Unlike `decodeURIComponent`, this does not throw on an address that was cut short. */
function decoded(part: string): string {
  return new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get("part") ?? "";
}

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    const update = () => setAddress(current());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}
