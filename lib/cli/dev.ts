// Runs the command from source: npm run dev -- status
import { main } from "./main.ts";

await main(process.argv.slice(2));
