// Give a picture that was fetched an address for an `img`.

/**
 * Not an object URL. That would have to be revoked when the cache drops it, and would run an SVG's
 * scripts as this site's if it were opened in a tab.
 */
export const dataUrl = (picture: Blob) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error("The picture could not be read."));
    reader.readAsDataURL(picture);
  });
