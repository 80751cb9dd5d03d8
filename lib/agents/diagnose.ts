import type { Diagnosis } from "../ops/diagnosis.ts";

export async function diagnoseAgents(_cwd: string): Promise<Diagnosis[]> {
  return [];
}
