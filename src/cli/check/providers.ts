import { ALIASES, HOSTS } from "../../providers/hosts.js";

export const PROVIDERS = ["local", ...HOSTS.keys()];

export function hasProvider(model: string): boolean {
  const [provider = ""] = model.toLowerCase().split("/");
  return PROVIDERS.includes(ALIASES.get(provider) ?? provider);
}
