import subprocess


def bundle_attachments(folder, names, archive):
    listing = "\n".join(names).encode()
    subprocess.run(["tar", "-czf", archive, "-T", "-"], input=listing, cwd=folder, check=True)
