import type { Asked } from "../../protocol.ts";

const ES256 = -7;

export type PasskeyRequest = Extract<Asked, { kind: "create-passkey" | "use-passkey" }>;

const random = () => crypto.getRandomValues(new Uint8Array(32));

function encoded(bytes: ArrayBuffer | null): string {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes ?? new ArrayBuffer(0))));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function decoded(text: string) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}

/** Has the browser ask the person, and gives what the server needs of the answer. */
export async function askPasskey(
  request: PasskeyRequest,
  signal: AbortSignal,
): Promise<Record<string, string>> {
  if (request.kind === "create-passkey") {
    const { name, host } = request;
    const publicKey: PublicKeyCredentialCreationOptions = {
      rp: { id: host, name: "git-skill" },
      user: { id: random(), name, displayName: name },
      challenge: random(),
      pubKeyCredParams: [{ type: "public-key", alg: ES256 }],
      authenticatorSelection: { residentKey: "preferred", userVerification: "required" },
    };
    const made = (await navigator.credentials.create({ publicKey, signal })) as PublicKeyCredential;
    const response = made.response as AuthenticatorAttestationResponse;
    return { credential: made.id, publicKey: encoded(response.getPublicKey()) };
  }

  const { challenge, credential, host } = request;
  const publicKey: PublicKeyCredentialRequestOptions = {
    rpId: host,
    challenge: decoded(challenge),
    allowCredentials: credential ? [{ type: "public-key", id: decoded(credential) }] : [],
    userVerification: "required",
  };
  const used = (await navigator.credentials.get({ publicKey, signal })) as PublicKeyCredential;
  const response = used.response as AuthenticatorAssertionResponse;
  return {
    credential: used.id,
    authenticatorData: encoded(response.authenticatorData),
    clientData: encoded(response.clientDataJSON),
    signature: encoded(response.signature),
  };
}
