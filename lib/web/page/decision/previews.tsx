import { isImage } from "../code/images.tsx";
import { useScreen } from "./context.ts";

/** `lines` are what a terminal says of each. */
export function Previews({ files, lines }: { files: { name: string }[]; lines: string[] }) {
  const { previews } = useScreen();
  return (
    <div class="previews">
      {files.map(({ name }, index) => {
        const address = previews + name.split("/").map(encodeURIComponent).join("/");
        const line = lines[index] ?? "";
        return (
          <figure key={name}>
            {isImage(name) ? (
              <img src={address} alt={name} />
            ) : (
              <iframe src={address} title={name} sandbox="allow-scripts" loading="lazy" />
            )}
            <figcaption>{line.includes(name) ? line.slice(line.indexOf(name)) : name}</figcaption>
          </figure>
        );
      })}
    </div>
  );
}
