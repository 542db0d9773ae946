/** A setting that `interop/run` has exported. */
export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; start the tests with interop/run`);
  return value;
}
