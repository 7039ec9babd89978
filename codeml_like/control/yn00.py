"""Reading a control file of yn00, and the alignments that it names."""

from ..analyses.yn00 import Yn00Job
from ..data.alignment import Alignment, CodonAlignment
from ..data.codons import complete_codons
from ..data.limits import MAX_THREADS, check_limit
from ..reports.options import SUFFIXES, OutputOptions
from .datasets import DatasetReader
from .opening import UNCHANGED, Changes, open_control
from .yn00_keys import YN00_KEYS

MAX_PAIRS = 2_000_000  # in all data sets; each takes a kilobyte of output
_FILES = ("rst", "rst1", "rub", "2YN.dN", "2YN.dS", "2YN.t", *SUFFIXES[:2])


class Yn00Control:
    """Its outputs are known at once, even if `job` will find it faulty."""

    def __init__(self, name: str, follow_seqfile: bool, changes: Changes = UNCHANGED) -> None:
        self._warnings: list[str] = []
        self._warn = self._warnings.append
        opened = open_control(name, follow_seqfile, changes, YN00_KEYS, self._warn)
        self._settings = settings = opened.settings
        path, seqfile = changes.working / name, opened.seqfile
        self._reader = DatasetReader(settings, seqfile, None, self._warn)
        self.inputs = [path, seqfile.path] if seqfile else [path]
        self.output = OutputOptions(
            opened.folder,
            opened.outfile,
            _FILES,
            pairwise=True,
            seqfile=seqfile.name if seqfile else "",
        )

    @property
    def verbose(self) -> int:
        return self._settings.integer("verbose", 0)

    def job(self, default_threads: int = 1) -> Yn00Job:
        settings = self._settings
        if settings.mistake:
            raise settings.mistake
        job = Yn00Job(
            (),
            weighted_paths=settings.flag("weighting"),
            common_frequencies=settings.flag("commonf3x4"),
            kappa=self._kappa(),
            threads=settings.integer("threads", default_threads, 1, MAX_THREADS),
        )
        settings.integer("verbose", 0)  # so that a faulty value is refused with the others
        read = self._reader.alignments()
        n_pairs = sum(len(own.names) * (len(own.names) - 1) // 2 for own in read)
        check_limit(read[0].source, n_pairs, MAX_PAIRS, "pairs of sequences")
        alignments = tuple(map(self._complete_codons, read))
        return job._replace(alignments=alignments, warnings=tuple(dict.fromkeys(self._warnings)))

    def _kappa(self) -> str:
        settings = self._settings
        is_common = settings.flag("commonkappa", True)
        if settings.flag("pairkappa"):
            if is_common and "commonkappa" in settings:
                raise settings.error("pairkappa", "commonkappa = 1 says the opposite. Remove one.")
            return "pair"
        if not is_common:
            remark = "as in yn00, pairs still share kappa. For one each, set pairkappa = 1."
            self._warn(settings.about("commonkappa", remark))
        return "common" if is_common else "repeated"

    def _complete_codons(self, alignment: Alignment) -> CodonAlignment:
        return complete_codons(alignment._replace(partitions=None), self._reader.code(), self._warn)
