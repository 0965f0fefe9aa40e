//! Copies a domain's folder into a database.

use engram_store::{
    Folder,
    plumbing::{DataDir, DomainId, Replica, Tree, Write},
};
use toml_edit::value;

use super::{Config, DomainSettings, Home, keys::put_item};
use crate::{Error, share::Origin};

/// A domain on its way into a database.
pub(super) struct Arrival<'a> {
    pub(super) id: DomainId,
    /// Its key under `domains` in the config.
    pub(super) key: &'a str,
    pub(super) folder: &'a Folder,
    pub(super) settings: &'a DomainSettings,
}

/// Copies each domain that an edit of a database's config has added into that database.
pub(super) fn take_in_new_domains(
    home: &Home,
    before: &Config,
    after: &mut Config,
) -> Result<(), Error> {
    let data = home.data_dir();
    let Some(replica) = data.replica() else {
        return Ok(());
    };
    for (key, settings) in after.settings.domains.clone() {
        match before.settings.domains.get(&key) {
            Some(old) if old.root() == settings.root() => continue,
            Some(_) => {
                return Err(Error::invalid(
                    "a domain in a database has no folder to choose; leave its path as it is",
                ));
            }
            None => {}
        }
        let folder = Folder::open(settings.root())?;
        let arrival = Arrival {
            id: data.id_for(folder.root())?,
            key: &key,
            folder: &folder,
            settings: &settings,
        };
        let tree = arrival.upload(&data, replica, after)?;
        if let Some(reason) = tree.left_out.first() {
            tracing::warn!(
                files = tree.left_out.len(),
                first = reason,
                "some files are not in the database"
            );
        }
        data.record_arrival(arrival.id, &key, folder.root())?;
    }
    Ok(())
}

impl Arrival<'_> {
    /// Saves the domain's files in the database, reads them back, and points `config` at them.
    pub(super) fn upload(
        &self,
        data: &DataDir,
        replica: &Replica,
        config: &mut Config,
    ) -> Result<Tree, Error> {
        let path = self.id.path_in_database();
        let target = replica.root().join(&path);
        let tree = Tree::of_domain(self.folder.root())?;
        // This file keeps the folder there when the domain has no other.
        let keeper = target.join(".engram/.gitignore");
        replica.commit(&[Write::set(keeper, Some(b"*\n".to_vec()))])?;
        tree.upload(replica, &target)?;
        tree.compare_with(&target)?;

        let mut set = |name, text: &str| {
            put_item(
                &mut config.document,
                &["domains", self.key, name],
                value(text),
            )
        };
        set("path", &path);
        // The marker of the domain's tool may lie above its folder, and so stay behind.
        let dialect = self.folder.conventions(self.settings.dialect).dialect();
        if Folder::open(&target)?
            .conventions(self.settings.dialect)
            .dialect()
            != dialect
        {
            set("dialect", &dialect.to_string());
        }
        if let Some((url, origin)) = Origin::of_checkout(self.folder, self.settings)? {
            set("remote", &url);
            data.save(&data.exchange(self.id), &origin)?;
        }
        Ok(tree)
    }
}
