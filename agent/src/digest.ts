async function sha256(text: string): Promise<number[]> {
  return [...new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)))];
}

export async function hexDigest(text: string): Promise<string> {
  return (await sha256(text)).map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function base64urlDigest(text: string): Promise<string> {
  const base64 = btoa(String.fromCharCode(...(await sha256(text))));
  return base64.replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");
}
