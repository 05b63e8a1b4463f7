import { isRecord, setOwn } from "../../../core/base/json.js";
import { kindOf } from "../../../core/schema/shape.js";
import { branchFor, type Lowered, type Node, propertyOf, type View } from "./lowered.js";

const valueView: View<unknown> = {
  type: kindOf,
  scalar: (value) => value,
  entries: (value) => Object.entries(value as object),
  first: (value) => (value as unknown[])[0],
};

/**
 * Turns partial values of the lowered schema into the original's shape. A partial value grows in
 * place, so each list is taken up at its last item, and a whole stream costs linear time.
 */
export function liftPartials(lowered: Lowered): (partial: unknown) => unknown {
  const lists = new WeakMap<object, { node: Node; lifted: object; settled: number }>();

  function lift(value: unknown, schema: Node | undefined): unknown {
    if (typeof value !== "object" || value === null) return value;
    const node = branchFor(lowered, schema, value, valueView);
    if (!node) return value;
    if (Array.isArray(value)) return liftList(value, node);

    const lifted = {};
    for (const [key, item] of Object.entries(value)) {
      const property = propertyOf(node, key);
      const absent = item === null && property && lowered.nullIsAbsent.has(property);
      if (!absent) setOwn(lifted, key, lift(item, property));
    }
    return lifted;
  }

  function liftList(items: unknown[], node: Node): object {
    const isMap = lowered.pairs.has(node);
    let list = lists.get(items);
    if (list?.node !== node) {
      list = { node, lifted: isMap ? {} : [], settled: 0 };
      lists.set(items, list);
    }

    const lifted = list.lifted as Record<string, unknown>;
    for (let index = list.settled; index < items.length; index++) {
      const item = items[index];
      if (!isMap) {
        lifted[index] = lift(item, node.items);
      } else if (isRecord(item) && Object.keys(item).join() === "key,value") {
        // Once its value has begun, a key is whole.
        setOwn(lifted, String(item.key), lift(item.value, node.items?.properties?.value));
      }
    }
    list.settled = Math.max(0, items.length - 1);
    return lifted;
  }

  return (partial) => {
    if (!lowered.wrapped) return lift(partial, lowered.json);
    return isRecord(partial) ? lift(partial.value, lowered.json.properties?.value) : partial;
  };
}
