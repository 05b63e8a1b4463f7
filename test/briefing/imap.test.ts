import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { ImapFlow } from "imapflow";
import { briefing } from "surety/apps";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { missing } from "../support/needs.js";
import { brief, daysAgo, digest, failure, mail } from "./support.js";

const password = "correct-horse";

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function settings(home, port, tlsPort) {
  // Dovecot will not serve mail as root.
  const user = userInfo().uid === 0 ? "nobody" : userInfo().username;
  const group = execFileSync("id", ["-gn", user], { encoding: "utf8" }).trim();
  return `
    base_dir = ${home}/run
    state_dir = ${home}/state
    log_path = ${home}/log
    listen = 127.0.0.1
    protocols = imap
    ssl_cert = <${home}/cert.pem
    ssl_key = <${home}/key.pem
    auth_failure_delay = 0
    mail_location = maildir:${home}/mail
    default_login_user = ${user}
    default_internal_user = ${user}
    default_internal_group = ${group}
    first_valid_uid = 1
    passdb {\n driver = static\n args = password=${password} nodelay=y\n }
    userdb {\n driver = static\n args = uid=${user} gid=${group} home=${home}\n }
    service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n }
    service imap-login {
      chroot =
      inet_listener imap {\n port = ${port}\n }
      inet_listener imaps {\n port = ${tlsPort}\n }
    }
  `;
}

describe.skipIf(missing("Dovecot", existsSync("/usr/lib/dovecot/imap")))("IMAP", () => {
  let home: string, address: string, secureAddress: string;
  let dovecot: ChildProcess, owner: ImapFlow;

  beforeAll(async () => {
    home = mkdtempSync(join(tmpdir(), "dovecot-"));
    chmodSync(home, 0o777);
    const [port, tlsPort] = [await freePort(), await freePort()];
    address = `imap://me@example.org@127.0.0.1:${port}`;
    secureAddress = `imaps://me%40example.org@localhost:${tlsPort}`;

    const certificate =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem " +
      "-out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost";
    execFileSync("openssl", certificate.split(" "), { cwd: home, stdio: "ignore" });
    writeFileSync(join(home, "conf"), settings(home, port, tlsPort));
    dovecot = spawn("/usr/sbin/dovecot", ["-F", "-c", join(home, "conf")], { stdio: "inherit" });

    await vi.waitFor(async () => {
      const auth = { user: "me@example.org", pass: password };
      owner = new ImapFlow({ host: "127.0.0.1", port, doSTARTTLS: false, auth, logger: false });
      await owner.connect();
    }, 15_000);

    const old = daysAgo(20);
    await owner.append("INBOX", mail({ Subject: "unread", body: "The body." }));
    await owner.append("INBOX", mail({ Subject: "other", From: "news@example.net" }));
    await owner.append("INBOX", mail({ Subject: "seen" }), ["\\Seen"]);
    await owner.append("INBOX", mail({ Subject: "deleted" }), ["\\Deleted"]);
    await owner.append("INBOX", mail({ Subject: "old", Date: old }), [], new Date(old));
    await owner.mailboxCreate("Büro");
    await owner.append("Büro", mail({ Subject: "filed" }));
  }, 30_000);

  afterAll(async () => {
    owner?.close();
    if (dovecot?.kill()) await once(dovecot, "exit");
    rmSync(home, { recursive: true, force: true });
  });

  test("takes unread mail, marks nothing, and records no password", async () => {
    const { subjects, prompts, engine, run } = await brief(address, { password });
    expect(subjects).toEqual(["other", "unread"]);
    expect(prompts.join()).toContain("The body.");
    expect(await engine.export(run.id)).not.toContain(password);

    await owner.mailboxOpen("INBOX", { readOnly: true });
    expect(await owner.search({ seen: true })).toEqual([3]);
  });

  test.each([
    ["", { all: true }, ["old", "other", "seen", "unread"]],
    ["", { sender_emails: ["example.net"] }, ["other"]],
    ["", { sender_emails: ["team@example.com", "no@example.org"], days: 30 }, ["old", "unread"]],
    ["", { sender_emails: ["no@example.org"] }, []],
    ["/Büro", {}, ["filed"]],
  ])("the folder %j with %j", async (path, input, expected) => {
    expect((await brief(address + path, { password, input })).subjects).toEqual(expected);
  });

  test("a failed login, a missing folder and an untrusted certificate are errors", async () => {
    expect((await failure(address, { password: "wrong" })).message).toContain("refused the login");
    expect((await failure(address)).message).toContain("Set IMAP_PASSWORD");
    expect((await failure(`${address}/None`, { password })).message).toContain("folder None");
    expect((await failure(secureAddress, { password })).message).toContain("certificate");
  });

  test("the command reads over TLS, with the password from the environment", async () => {
    const server = await modelServer(() => JSON.stringify(digest()));
    const trust = { NODE_EXTRA_CA_CERTS: join(home, "cert.pem") };
    const { code, stdout } = await surety(["briefing", secureAddress, "--model", "openai/mock"], {
      cwd: project(),
      env: { ...server.env, ...trust, IMAP_PASSWORD: password },
    });
    expect([code, stdout]).toEqual([0, expect.stringContaining("Summarised 2")]);
  });
});

test.each(["me:secret@mail.example.org", "me@example.org:secret@mail.example.org:993"])(
  "a password in the address %s is refused without being repeated",
  (rest) => {
    expect(() => briefing({ mailbox: `imaps://${rest}` })).toThrow(
      /^Leave the password out of the address: set IMAP_PASSWORD instead.$/,
    );
  },
);
