import { createPublicKey, hash, type JsonWebKey, type KeyObject, verify } from "node:crypto";
import type { Signature } from "../workflow/approval.ts";
import { BadSignature, WireReader, wireString } from "./ssh-wire.ts";
import { type BrowserFields, checkAssertion, FLAGS, PASSKEY_HOST } from "./webauthn.ts";

const CURVES: Record<string, { name: string; bytes: number; hash: string }> = {
  nistp256: { name: "P-256", bytes: 32, hash: "sha256" },
  nistp384: { name: "P-384", bytes: 48, hash: "sha384" },
  nistp521: { name: "P-521", bytes: 66, hash: "sha512" },
};
const RSA_HASHES: Record<string, string> = { "rsa-sha2-256": "sha256", "rsa-sha2-512": "sha512" };
const LEAST_RSA_BITS = 2048;
const CERTIFICATE = "-cert-v01@openssh.com";
const USER_CERTIFICATE = 1;
const WEBAUTHN = "webauthn-";

export interface SshKey {
  type: string;
  /** The plain key in base64, also for a certificate. */
  key: string;
  object: KeyObject;
  curve?: (typeof CURVES)[string];
  /** A FIDO key's relying party. */
  application?: Buffer;
  certificate?: Signature["certificate"];
}

const parsedKeys = new Map<string, SshKey>();

export function parseKey(blob: Buffer): SshKey {
  const id = blob.toString("latin1");
  const key = parsedKeys.get(id) ?? readKey(blob);
  parsedKeys.set(id, key);
  return key;
}

function readKey(blob: Buffer): SshKey {
  const reader = new WireReader(blob);
  const written = reader.text();
  const certified = written.endsWith(CERTIFICATE);
  const type = certified
    ? written.replace(CERTIFICATE, written.startsWith("sk-") ? "@openssh.com" : "")
    : written;
  if (certified) reader.bytes();

  const start = reader.offset;
  const { jwk, curve } = readKeyFields(type, reader);
  const application = type.startsWith("sk-") ? reader.bytes() : undefined;
  const key = Buffer.concat([wireString(type), blob.subarray(start, reader.offset)]).toString(
    "base64",
  );
  const certificate = certified ? readCertificate(blob, reader) : undefined;
  reader.end();

  let object: KeyObject;
  try {
    object = createPublicKey({ key: jwk, format: "jwk" });
  } catch (cause) {
    throw new BadSignature("its public key is malformed", { cause });
  }
  if (type === "ssh-rsa" && (object.asymmetricKeyDetails?.modulusLength ?? 0) < LEAST_RSA_BITS) {
    throw new BadSignature(`its RSA key is shorter than ${LEAST_RSA_BITS} bits`);
  }
  return { type, key, object, curve, application, certificate };
}

function readKeyFields(
  type: string,
  reader: WireReader,
): { jwk: JsonWebKey; curve?: SshKey["curve"] } {
  const text = (bytes: Buffer) => bytes.toString("base64url");
  if (type === "ssh-ed25519" || type === "sk-ssh-ed25519@openssh.com") {
    return { jwk: { kty: "OKP", crv: "Ed25519", x: text(reader.bytes()) } };
  }
  if (type === "ssh-rsa")
    return { jwk: { kty: "RSA", e: text(reader.integer()), n: text(reader.integer()) } };

  const name =
    type === "sk-ecdsa-sha2-nistp256@openssh.com"
      ? "nistp256"
      : /^ecdsa-sha2-(nistp\d+)$/.exec(type)?.[1];
  const curve = name && CURVES[name];
  if (!curve)
    throw new BadSignature(
      `the key algorithm ${type.slice(0, 60)} is not supported; use Ed25519, ECDSA or RSA`,
    );
  const [named, point] = [reader.text(), reader.bytes()];
  if (named !== name || point[0] !== 4 || point.length !== 1 + 2 * curve.bytes)
    throw new BadSignature("its public key is malformed");
  return {
    curve,
    jwk: {
      kty: "EC",
      crv: curve.name,
      x: text(point.subarray(1, 1 + curve.bytes)),
      y: text(point.subarray(1 + curve.bytes)),
    },
  };
}

function readCertificate(blob: Buffer, reader: WireReader): Signature["certificate"] {
  reader.uint64();
  const kind = reader.uint32();
  reader.bytes();
  const [principals, validAfter, validUntil] = [reader.texts(), reader.uint64(), reader.uint64()];
  // Critical options and extensions concern logins. The third field is reserved.
  for (let field = 0; field < 3; field++) reader.bytes();
  const authorityBlob = reader.bytes();
  const signed = blob.subarray(0, reader.offset);
  if (kind !== USER_CERTIFICATE)
    throw new BadSignature("its certificate is for a host, not a user");
  if (new WireReader(authorityBlob).text().endsWith(CERTIFICATE))
    throw new BadSignature("its certificate is signed by another certificate");
  const authority = parseKey(authorityBlob);
  verifyWithKey(authority, signed, reader.bytes());
  return { authority: authority.key, principals, validAfter, validBefore: validUntil - 1 };
}

export const isPasskey = ({ application }: SshKey) => application?.toString() === PASSKEY_HOST;

/** What a FIDO key signs about itself. */
export type Attested = Pick<Signature, "touch" | "pin" | "passkey" | "synced">;

/** Throws unless the signature is this key's, over this data. */
export function verifyWithKey(key: SshKey, data: Buffer, signatureBlob: Buffer): Attested {
  const reader = new WireReader(signatureBlob);
  const algorithm = reader.text();
  if (!algorithmsOf(key).includes(algorithm))
    throw new BadSignature(
      `the signature algorithm ${algorithm.slice(0, 60)} is not supported for its key`,
    );
  const signature = key.curve ? joinedIntegers(reader.bytes(), key.curve.bytes) : reader.bytes();
  const { signed, attested } = key.application
    ? readFidoFields(reader, key.application, data, algorithm.startsWith(WEBAUTHN))
    : { signed: data, attested: {} };
  reader.end();

  const hashName = RSA_HASHES[algorithm] ?? key.curve?.hash ?? null;
  if (!verify(hashName, signed, { key: key.object, dsaEncoding: "ieee-p1363" }, signature))
    throw new BadSignature("its signature does not verify");
  return attested;
}

function algorithmsOf(key: SshKey): string[] {
  if (key.type === "ssh-rsa") return Object.keys(RSA_HASHES);
  const inBrowser = key.curve && key.application ? [WEBAUTHN + key.type] : [];
  // Outside a browser, a program can ask a plugged-in authenticator to sign with nobody present.
  return isPasskey(key) ? inBrowser : [key.type, ...inBrowser];
}

/** A FIDO key signs its flags along with the data. In a browser, the data is quoted in the browser's own. */
function readFidoFields(
  reader: WireReader,
  application: Buffer,
  data: Buffer,
  inBrowser: boolean,
): { signed: Buffer; attested: Attested } {
  const flagsAndCounter = reader.take(5);
  const flags = flagsAndCounter.readUInt8();
  const has = (flag: number) => (flags & flag) !== 0;
  const attested = { touch: has(FLAGS.touched), pin: has(FLAGS.verified) };
  const sha256 = (bytes: Buffer) => hash("sha256", bytes, "buffer");
  const start = [sha256(application), flagsAndCounter];
  if (!inBrowser) return { signed: Buffer.concat([...start, sha256(data)]), attested };

  const fields: BrowserFields = {
    origin: reader.text(),
    clientData: reader.bytes(),
    extensions: reader.bytes(),
  };
  checkAssertion(application.toString(), data, flags, fields);
  return {
    signed: Buffer.concat([...start, fields.extensions, sha256(fields.clientData)]),
    attested: { ...attested, passkey: true, synced: has(FLAGS.syncable) },
  };
}

function joinedIntegers(blob: Buffer, width: number): Buffer {
  const reader = new WireReader(blob);
  const integers = [reader.integer(), reader.integer()];
  reader.end();
  if (integers.some(({ length }) => length > width))
    throw new BadSignature("its signature does not verify");
  return Buffer.concat(
    integers.flatMap((integer) => [Buffer.alloc(width - integer.length), integer]),
  );
}

/** As `ssh-keygen -l` prints it. */
export function fingerprint(key: string): string {
  return `SHA256:${hash("sha256", Buffer.from(key, "base64"), "base64").replace(/=+$/, "")}`;
}
