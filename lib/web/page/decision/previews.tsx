import { useEffect, useRef, useState } from "preact/hooks";
import type { ShownPreview } from "../../protocol.ts";
import { isImage } from "../code/images.tsx";
import { labels } from "../labels.ts";
import { useScreen } from "./context.ts";
import { Source } from "./preview-source.tsx";

/** `lines` are what a terminal says of each. */
export function Previews({ files, lines }: { files: ShownPreview[]; lines: string[] }) {
  return (
    <div class="previews">
      {files.map(({ name, path }, index) => (
        <Preview key={path} name={name} path={path} caption={lines[index] ?? name} />
      ))}
    </div>
  );
}

type Captioned = ShownPreview & { caption: string };

function Preview({ name, path, caption }: Captioned) {
  const address = useScreen().previews + path;
  if (/\.html?$/i.test(name))
    return <PagePreview name={name} path={path} caption={caption} address={address} />;
  const frame = <iframe src={address} title={name} sandbox="" loading="lazy" />;
  // A style sheet or a script is there for the pages beside it.
  if (!isImage(name) && !/\.(md|txt)$/i.test(name))
    return (
      <details>
        <summary>{caption}</summary>
        {frame}
      </details>
    );
  return (
    <figure>
      {isImage(name) ? <img src={address} alt={name} /> : frame}
      {/\.svg$/i.test(name) && <Source path={path} />}
      <figcaption>{caption}</figcaption>
    </figure>
  );
}

/** A script can take the keyboard. So it runs only when asked to, and stops when the person turns to anything else. */
function PagePreview({ name, path, caption, address }: Captioned & { address: string }) {
  const [isRunning, setRunning] = useState(false);
  const figure = useRef<HTMLElement>(null);
  useEffect(() => {
    function stopIfOutside({ target }: Event): void {
      if (!figure.current?.contains(target as Node)) setRunning(false);
    }
    document.addEventListener("focusin", stopIfOutside);
    return () => document.removeEventListener("focusin", stopIfOutside);
  }, []);
  const sandbox = isRunning ? "allow-scripts" : "";
  return (
    <figure ref={figure}>
      <iframe key={sandbox} sandbox={sandbox} src={address} title={name} loading="lazy" />
      <Source path={path} />
      <figcaption>
        {caption}
        <label class="toggle">
          <input type="checkbox" checked={isRunning} onChange={() => setRunning(!isRunning)} />
          {labels.runScripts}
        </label>
      </figcaption>
    </figure>
  );
}
