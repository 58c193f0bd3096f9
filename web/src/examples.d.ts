// Made at build time, by build/examples.ts.
declare module "virtual:examples" {
  export interface Example {
    name: string;
    title: string;
    question: string;
    text: string;
    files: { name: string; text: string }[];
  }
  const examples: Example[];
  export default examples;
}
