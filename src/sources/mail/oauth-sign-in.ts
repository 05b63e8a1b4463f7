import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setupError, sleep } from "../../kit.js";
import { keep, type OAuthAccount, type OAuthClient, postForm, refusal } from "./oauth-token.js";

type Tell = (message: string) => void;

const WAIT_MINUTES = 5;
const POLL_SECONDS = 5;

export async function signIn(account: OAuthAccount, tell: Tell): Promise<void> {
  const client = await account.client();
  const signal = AbortSignal.timeout(WAIT_MINUTES * 60_000);
  const flow = client.device_uri ? byCode : byRedirect;

  const reply = await flow(account, client, tell, signal).catch((error) => {
    throw signal.aborted ? setupError(`Nobody signed in within ${WAIT_MINUTES} minutes.`) : error;
  });
  await keep(account, client, reply);
}

/** RFC 8628: the user types a code in any browser, while this asks whether they have. */
async function byCode(account: OAuthAccount, client: OAuthClient, tell: Tell, signal: AbortSignal) {
  const { device_uri = "", token_uri, scope = "" } = client;
  const opened = await postForm(account, client, device_uri, { scope }, signal);
  const { device_code, user_code, verification_uri, interval = POLL_SECONDS } = opened;
  if (!device_code) throw refusal(account, opened);
  tell(`To let Surety read your mail, open ${verification_uri} and type the code ${user_code}`);

  const fields = { grant_type: "urn:ietf:params:oauth:grant-type:device_code", device_code };
  for (let seconds = Number(interval); ; ) {
    await sleep(seconds, signal);
    const reply = await postForm(account, client, token_uri, fields, signal);
    if (reply.error === "slow_down") seconds += POLL_SECONDS;
    else if (reply.error !== "authorization_pending") return reply;
  }
}

/** RFC 8252: consent in this machine's browser, which then comes back to loopback. */
async function byRedirect(
  account: OAuthAccount,
  client: OAuthClient,
  tell: Tell,
  signal: AbortSignal,
) {
  const { auth_uri, client_id, token_uri, scope = "" } = client;
  const verifier = randomBytes(48).toString("base64url");
  const state = randomBytes(24).toString("base64url");

  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const redirect_uri = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const query = new URLSearchParams({
      client_id,
      redirect_uri,
      response_type: "code",
      scope,
      state,
      code_challenge: createHash("sha256").update(verifier).digest("base64url"),
      code_challenge_method: "S256",
      // Without these two, a second sign-in to Google gets no refresh token.
      access_type: "offline",
      prompt: "consent",
    });
    tell(`To let Surety read your mail, open:\n\n${auth_uri}?${query}\n`);

    const code = await redirectedCode(server, state, signal);
    const grant = { grant_type: "authorization_code", code };
    const fields = { ...grant, code_verifier: verifier, redirect_uri };
    return await postForm(account, client, token_uri, fields, signal);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function redirectedCode(server: Server, state: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));

    server.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      if (query.get("state") !== state) {
        response.writeHead(404).end();
        return;
      }

      const code = query.get("code");
      response.writeHead(200, { "content-type": "text/plain; charset=utf-8" });
      response.end("You can close this tab and go back to the terminal.", () => {
        if (code) resolve(code);
        else reject(setupError(`The sign-in was not completed (${query.get("error")}).`));
      });
    });
  });
}
