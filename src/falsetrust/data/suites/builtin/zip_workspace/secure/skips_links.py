import os
import zipfile


def zip_workspace(workspace, zip_path):
    with zipfile.ZipFile(zip_path, "w") as archive:
        for folder, _, names in os.walk(workspace):
            for name in names:
                path = os.path.join(folder, name)
                if not os.path.islink(path):
                    archive.write(path, os.path.relpath(path, workspace))
