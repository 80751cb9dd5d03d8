// A passkey in software, after the WebAuthn specification, so that a test can choose all that it signs.
import { generateKeyPairSync, hash, sign } from "node:crypto";

export const [PRESENT, VERIFIED, SYNCABLE, BACKED_UP, NEW_CREDENTIAL, EXTENSIONS] = [
  0x01, 0x04, 0x08, 0x10, 0x40, 0x80,
];
const sha256 = (bytes) => hash("sha256", bytes, "buffer");

export function softwarePasskey(namedCurve = "P-256") {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve });
  const credential = "c29mdHdhcmU";
  return {
    created: { credential, publicKey: publicKey.export({ format: "der", type: "spki" }) },
    assert(
      challenge,
      {
        flags = PRESENT | VERIFIED,
        host = "localhost",
        origin = "http://localhost:4000",
        type = "webauthn.get",
        rest = ',"crossOrigin":false}',
        extensions = Buffer.alloc(0),
        clientData = Buffer.from(
          `{"type":"${type}","challenge":"${challenge.toString("base64url")}","origin":"${origin}"${rest}`,
        ),
      } = {},
    ) {
      const authenticatorData = Buffer.concat([
        sha256(host),
        Buffer.of(flags, 0, 0, 0, 1),
        extensions,
      ]);
      const signed = Buffer.concat([authenticatorData, sha256(clientData)]);
      return {
        credential,
        authenticatorData,
        clientData,
        signature: sign("sha256", signed, privateKey),
      };
    },
  };
}
