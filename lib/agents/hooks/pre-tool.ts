export async function hook(_args: string[]): Promise<number> {
  return 0;
}
