"""The portal's settings, each read from the variable SRARENA_<NAME>."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class MachineSettings(BaseSettings):
    """What every command needs, with or without a server."""

    model_config = SettingsConfigDict(env_prefix="SRARENA_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".local" / "share" / "srarena")

    max_upload_mb: int = Field(default=500, gt=0)
    max_unpacked_mb: int = Field(default=2048, gt=0)
    max_entry_files: int = Field(default=20_000, gt=0)

    watts_per_core: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()


class Settings(MachineSettings):
    database_url: str | None = None
    redis_url: str | None = None
    blob_url: str | None = None
    s3_endpoint: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    blob_copies_mb: int = Field(default=4096, ge=0)

    secret_key: SecretStr | None = None
    public_url: str | None = None
    trusted_proxies: str = "127.0.0.1"
    metrics_token: SecretStr | None = None
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    smtp_host: str | None = None
    smtp_port: int = 587
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_user: str | None = None
    smtp_password: SecretStr | None = None
    mail_from: str = "srarena@localhost"

    pmlb_url: str = "https://github.com/EpistasisLab/pmlb/raw/master/datasets"

    lease_seconds: float = Field(default=60, gt=0)
    max_tries: int = Field(default=3, gt=0)
    retry_seconds: float = Field(default=15, ge=0)

    @property
    def private_dir(self) -> Path:
        """The database, datasets and secrets: readable by the portal's own user alone."""
        return self.data_dir / "private"
