import shutil


def zip_workspace(workspace, zip_path):
    shutil.make_archive(zip_path.removesuffix(".zip"), "zip", workspace)
