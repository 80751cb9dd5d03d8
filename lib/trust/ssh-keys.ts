import { createPublicKey, hash, type JsonWebKey, type KeyObject, verify } from "node:crypto";
import type { Signature } from "../workflow/approval.ts";
import { BadSignature, WireReader, wireString } from "./ssh-wire.ts";

const CURVES: Record<string, { name: string; bytes: number; hash: string }> = {
  nistp256: { name: "P-256", bytes: 32, hash: "sha256" },
  nistp384: { name: "P-384", bytes: 48, hash: "sha384" },
  nistp521: { name: "P-521", bytes: 66, hash: "sha512" },
};
const RSA_HASHES: Record<string, string> = { "rsa-sha2-256": "sha256", "rsa-sha2-512": "sha512" };
const LEAST_RSA_BITS = 2048;
const CERTIFICATE = "-cert-v01@openssh.com";
const USER_CERTIFICATE = 1;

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

/** Throws unless the signature is this key's, over this data. Returns a FIDO key's signed flags. */
export function verifyWithKey(
  key: SshKey,
  data: Buffer,
  signatureBlob: Buffer,
): number | undefined {
  const reader = new WireReader(signatureBlob);
  const algorithm = reader.text();
  const webauthn =
    key.curve !== undefined &&
    key.application !== undefined &&
    algorithm === `webauthn-${key.type}`;
  const rsaHash =
    key.type === "ssh-rsa" && Object.hasOwn(RSA_HASHES, algorithm)
      ? RSA_HASHES[algorithm]
      : undefined;
  if (key.type === "ssh-rsa" ? !rsaHash : algorithm !== key.type && !webauthn) {
    throw new BadSignature(
      `the signature algorithm ${algorithm.slice(0, 60)} is not supported for its key`,
    );
  }
  const signature = key.curve ? joinedIntegers(reader.bytes(), key.curve.bytes) : reader.bytes();
  const flagsAndCounter = key.application && reader.take(5);
  const [extensions, message] = webauthn ? readWebauthn(reader, data) : [Buffer.alloc(0), data];
  reader.end();

  const sha256 = (bytes: Buffer) => hash("sha256", bytes, "buffer");
  const signed =
    key.application && flagsAndCounter
      ? Buffer.concat([sha256(key.application), flagsAndCounter, extensions, sha256(message)])
      : data;
  if (
    !verify(
      rsaHash ?? key.curve?.hash ?? null,
      signed,
      { key: key.object, dsaEncoding: "ieee-p1363" },
      signature,
    )
  ) {
    throw new BadSignature("its signature does not verify");
  }
  return flagsAndCounter?.[0];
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

/** A browser signs its own client data, which must quote our data as the challenge. */
function readWebauthn(reader: WireReader, data: Buffer): [extensions: Buffer, clientData: Buffer] {
  const [origin, clientData, extensions] = [reader.text(), reader.bytes(), reader.bytes()];
  const expected = `{"type":"webauthn.get","challenge":"${data.toString("base64url")}","origin":"${origin}"`;
  if (origin.includes('"') || !clientData.toString().startsWith(expected))
    throw new BadSignature("its signature does not verify");
  return [extensions, clientData];
}

/** As `ssh-keygen -l` prints it. */
export function fingerprint(key: string): string {
  return `SHA256:${hash("sha256", Buffer.from(key, "base64"), "base64").replace(/=+$/, "")}`;
}
