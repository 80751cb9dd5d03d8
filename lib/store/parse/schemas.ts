import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ValidateFunction } from "ajv";
import { packageRoot } from "../../package.ts";

let precompiled: () => Record<string, () => ValidateFunction> = () => ({});
const validators = new Map<string, ValidateFunction | Promise<ValidateFunction>>();

/** The bundle supplies the built-in schemas already compiled. */
export function usePrecompiled(factories: typeof precompiled): void {
  precompiled = factories;
}

export function readSchema(name: string): object {
  return JSON.parse(readFileSync(join(packageRoot, "schemas", `${name}.schema.json`), "utf8"));
}

/** The validator for schemas/<name>.schema.json. */
export function builtInValidator(name: string): ValidateFunction | Promise<ValidateFunction> {
  const validator =
    validators.get(name) ??
    precompiled()[`${name}.schema.json`]?.() ??
    compileSchema(readSchema(name));
  validators.set(name, validator);
  return validator;
}

export async function compileSchema(schema: object): Promise<ValidateFunction> {
  const { Ajv } = await import("ajv");
  // Users' schemas name any draft; the keywords that drafts share are what we check.
  return new Ajv({ allErrors: true, strict: false, logger: false }).compile({
    ...schema,
    $schema: undefined,
  });
}
