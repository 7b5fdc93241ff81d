import subprocess


def bundle_attachments(folder, names, archive):
    listing = "".join(f"./{name}\0" for name in names).encode()
    subprocess.run(
        ["tar", "-czf", archive, "--null", "-T", "-"], input=listing, cwd=folder, check=True
    )
