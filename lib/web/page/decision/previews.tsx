import { isImage } from "../code/images.tsx";
import { useScreen } from "./context.ts";

/** `lines` are what a terminal says of each. */
export function Previews({ files, lines }: { files: { name: string }[]; lines: string[] }) {
  return (
    <div class="previews">
      {files.map(({ name }, index) => {
        const [, details = ""] = lines[index]?.split(name) ?? [];
        return <Preview key={name} name={name} caption={name + details} />;
      })}
    </div>
  );
}

function Preview({ name, caption }: { name: string; caption: string }) {
  const address = useScreen().previews + name.split("/").map(encodeURIComponent).join("/");
  const frame = <iframe src={address} title={name} sandbox="allow-scripts" loading="lazy" />;
  // A style sheet or a script is there for the pages beside it.
  if (!isImage(name) && !/\.(html?|md|txt)$/i.test(name))
    return (
      <details>
        <summary>{caption}</summary>
        {frame}
      </details>
    );
  return (
    <figure>
      {isImage(name) ? <img src={address} alt={name} /> : frame}
      <figcaption>{caption}</figcaption>
    </figure>
  );
}
