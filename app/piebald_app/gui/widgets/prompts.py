"""Short questions. Each calls back with the answer instead of waiting for it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QDialog, QFileDialog, QFormLayout, QLayout, QLineEdit, QWidget

from piebald.exchange.tables.sheets import SUFFIXES
from piebald.photos.finding import CLIP_SUFFIXES, PHOTO_SUFFIXES
from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import button, column, label, literal, named, row

_PHOTOS = (
    f"Photos and clips ({' '.join(f'*{each} *{each.upper()}' for each in sorted(PHOTO_SUFFIXES | CLIP_SUFFIXES))})"
)
_NARROWEST_FORM, _LINE_PX = 430, 32
_TABLES = f"Tables and other tools' files ({' '.join(f'*{suffix}' for suffix in (*SUFFIXES, '.json'))})"


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fill(self, layout: QLayout) -> None:
        layout.setContentsMargins(*[theme.WIDE] * 4)
        self.setLayout(layout)


class Form(Dialog):
    """A heading, a sentence, some fields, and one button that does it. Without `act`, it only informs."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        text: str,
        verb: str,
        act: Callable[[], object] | None,
        fields: Mapping[str, QWidget] | None = None,
    ) -> None:
        super().__init__(parent, title)
        self.text = label(text, wrap=True)
        self.fields = dict(fields or {})
        form = QFormLayout()
        for name, field in self.fields.items():
            field.setAccessibleName(field.accessibleName() or name.strip() or title)
            if name.strip():
                form.addRow(caption := label(name), field)
                field.ensurePolished()
                caption.setMinimumHeight(min(field.sizeHint().height(), _LINE_PX))  # Level with the field's text.
            else:
                form.addRow(field)
        self.go = button(literal(verb) or "Close", self.accept, primary=True)
        self.go.setDefault(True)
        cancel = [button("Cancel", self.reject)] if act else []
        parts = column(label(title, "heading", wrap=True), self.text, form, row(None, *cancel, self.go), stretch=form)
        parts.setSpacing(theme.WIDE)
        parts.addStrut(_NARROWEST_FORM)
        self.fill(parts)
        self.text.setVisible(bool(text))
        next(iter(self.fields.values()), self.go).setFocus()
        if act:
            self.accepted.connect(act)


def name_field(text: str = "", names: Sequence[str] = ()) -> QLineEdit:
    field = named(QLineEdit(text), "Name")
    completer = QCompleter(list(names), field)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    field.setCompleter(completer)
    field.selectAll()
    return field


def ask_text(
    parent: QWidget,
    title: str,
    text: str,
    default: str,
    verb: str,
    act: Callable[[str], object],
    names: Sequence[str] = (),
) -> None:
    field = named(name_field(default, names), title)
    Form(parent, title, text, verb, lambda: act(field.text()), {"": field}).open()


def choose_photos(parent: QWidget, title: str, act: Callable[[list[Path]], object]) -> None:
    _choose(parent, title, QFileDialog.FileMode.ExistingFiles, act, _PHOTOS).open()


def choose_file(parent: QWidget, title: str, kinds: str, act: Callable[[Path], object]) -> None:
    _choose(parent, title, QFileDialog.FileMode.ExistingFile, lambda paths: act(paths[0]), kinds).open()


def choose_table(parent: QWidget, title: str, act: Callable[[Path], object]) -> None:
    choose_file(parent, title, _TABLES, act)


def choose_folder(parent: QWidget, title: str, act: Callable[[Path], object]) -> None:
    _choose(parent, title, QFileDialog.FileMode.Directory, lambda paths: act(paths[0])).open()


def choose_target(parent: QWidget, title: str, name: str, act: Callable[[Path], object]) -> None:
    dialog = _choose(parent, title, QFileDialog.FileMode.AnyFile, lambda paths: act(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(str(Path.home() / name))
    dialog.open()


def _choose(
    parent: QWidget, title: str, mode: QFileDialog.FileMode, act: Callable[[list[Path]], object], kinds: str = ""
) -> QFileDialog:
    dialog = QFileDialog(parent, title, filter=f"{kinds};;All files (*)" if kinds else "")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.filesSelected.connect(lambda files: files and act([Path(each) for each in files]))
    return dialog
