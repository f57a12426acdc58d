; A per-user installer, which needs no administrator. build.py defines VERSION, FOLDER and INSTALLER.

; Debian's NSIS can make a 64-bit installer. The one from its makers has only 32-bit stubs.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
!include LogicLib.nsh
!include MUI2.nsh
!define REGISTRY_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\MinRisk"
!define PROGRAM "$INSTDIR\minrisk-window.exe"

Name "MinRisk"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\MinRisk"
RequestExecutionLevel user
ManifestDPIAware true

!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Deletes the example called $1 if every byte is as in the program's own copy of it.
!macro RemoveExampleIfUnchanged
  ClearErrors
  FileOpen $2 "$INSTDIR\Examples\$1" r
  FileOpen $3 "$INSTDIR\_internal\resources\examples\$1" r
  StrCpy $4 "unread"
  StrCpy $5 ""
  ${IfNot} ${Errors}
    ${Do}
      ; Past the end of a file, a byte is empty.
      FileReadByte $2 $4
      FileReadByte $3 $5
      ${IfThen} $4 == "" ${|} ${ExitDo} ${|}
    ${LoopWhile} $4 == $5
  ${EndIf}
  FileClose $2
  FileClose $3
  ${If} $4 == $5
    Delete "$INSTDIR\Examples\$1"
  ${EndIf}
!macroend

; Only what was installed goes. A problem that the user saved here, or an edited example, stays.
!macro RemoveProgram
  FindFirst $0 $1 "$INSTDIR\_internal\resources\examples\*.*"
  ${DoWhile} $1 != ""
    !insertmacro RemoveExampleIfUnchanged
    FindNext $0 $1
  ${Loop}
  FindClose $0
  RMDir /r "$INSTDIR\_internal"
  RMDir /r "$INSTDIR\Licences"
  RMDir /r "$INSTDIR\Manual"
  Delete "$INSTDIR\minrisk.exe"
  Delete "${PROGRAM}"
!macroend

!macro InstallFolder NAME
  SetOutPath "$INSTDIR\${NAME}"
  File /r "${FOLDER}\${NAME}\*"
!macroend

Section
  !insertmacro RemoveProgram
  !insertmacro InstallFolder _internal
  !insertmacro InstallFolder Licences
  !insertmacro InstallFolder Manual
  ; Any example that is still there has been edited.
  SetOverwrite off
  !insertmacro InstallFolder Examples
  SetOverwrite on
  SetOutPath "$INSTDIR"
  File "${FOLDER}\*.exe"
  CreateShortcut "$SMPROGRAMS\MinRisk.lnk" "${PROGRAM}"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  WriteRegStr HKCU "${REGISTRY_KEY}" DisplayName "MinRisk"
  WriteRegStr HKCU "${REGISTRY_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${REGISTRY_KEY}" DisplayIcon "${PROGRAM}"
  WriteRegStr HKCU "${REGISTRY_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegDWORD HKCU "${REGISTRY_KEY}" NoModify 1
  WriteRegDWORD HKCU "${REGISTRY_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR\Examples"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\MinRisk.lnk"
  DeleteRegKey HKCU "${REGISTRY_KEY}"
SectionEnd
