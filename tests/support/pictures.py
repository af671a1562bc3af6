"""Pack arrays as people bring pictures: PNG files in class folders, in a zip."""

import io
import zipfile

from PIL import Image


def class_folders(pixels, folders):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for number, (picture, folder) in enumerate(zip(pixels, folders, strict=True)):
            with packed.open(f"{folder}/{number}.png", "w") as file:
                Image.fromarray(picture).save(file, "PNG")
    return archive.getvalue()
