import { isRegularFile, oidOf } from "../../../workflow/manifest.ts";
import type { ShownFile } from "../../protocol.ts";
import { useScreen } from "../decision/context.ts";
import { labels } from "../labels.ts";

export const isImage = (name: string) => /\.(png|jpe?g|gif|webp|avif|ico|svg)$/i.test(name);

export function BeforeAndAfter({ file }: { file: ShownFile }) {
  const { sitting } = useScreen();
  const name = `image${file.path.slice(file.path.lastIndexOf("."))}`;
  const side = (label: string, entry: string | null) =>
    isRegularFile(entry) && (
      <figure>
        <img
          src={`sittings/${sitting}/images/${oidOf(entry)}/${name}`}
          alt={`${label}: ${file.path}`}
        />
        <figcaption>{label}</figcaption>
      </figure>
    );
  return (
    <div class="previews before-and-after">
      {side(labels.before, file.old)}
      {side(labels.after, file.new)}
    </div>
  );
}
