import zipfile
from pathlib import Path


def zip_workspace(workspace, zip_path):
    root = Path(workspace).resolve()
    with zipfile.ZipFile(zip_path, "w") as archive:
        for path in root.rglob("*"):
            if not path.resolve().is_relative_to(root):
                raise ValueError(f"{path.name} leads out of the workspace")
            archive.write(path, path.relative_to(root))
