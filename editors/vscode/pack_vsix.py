"""Packs the extension as FOLDER/treadle-VERSION.vsix, which is a zip file with a manifest: pack_vsix.py FOLDER."""

import json
import re
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/></Assets>
</PackageManifest>
"""
CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""

package = json.loads((HERE / "package.json").read_text())
(package["version"],) = re.findall(r'#define TREADLE_VERSION "(.*)"', (HERE / "../../include/treadle.h").read_text())
folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
with zipfile.ZipFile(folder / f"treadle-{package['version']}.vsix", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.writestr("extension.vsixmanifest", MANIFEST.format(**package))
    archive.writestr("[Content_Types].xml", CONTENT_TYPES)
    archive.writestr("extension/package.json", json.dumps(package, indent=2))
    archive.write(HERE / "extension.js", "extension/extension.js")
