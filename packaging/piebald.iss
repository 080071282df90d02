; Inno Setup script that wraps dist\Piebald in an installer with a Start menu entry. Untested.
; Build with: iscc /DVersion=0.1.0 packaging\piebald.iss
[Setup]
AppName=Piebald
AppVersion={#Version}
DefaultDirName={autopf}\Piebald
PrivilegesRequired=lowest
OutputDir=..\dist
OutputBaseFilename=Piebald-setup
SetupIconFile=..\build\piebald.ico

[Files]
Source: "..\dist\Piebald\*"; DestDir: "{app}"; Flags: recursesubdirs

[Icons]
Name: "{autoprograms}\Piebald"; Filename: "{app}\Piebald window.exe"
