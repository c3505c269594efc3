// Signs image URLs for `gridfill gateway`.
import { createHmac } from "node:crypto";

/**
 * @param {string} key The key file's text.
 * @param {string} path The file's path in the source, such as "cats/café 1.jpg".
 * @param {Record<string, string> | string[][]} steps In order. Give pairs to repeat a name.
 */
export function imageUrl(key, path, steps) {
  const file = path.split("/").map(encodeURIComponent).join("/");
  const target = `/images/${file}?${new URLSearchParams(steps)}`;
  return `${target}&signature=${createHmac("sha256", key.trim()).update(target).digest("hex")}`;
}
