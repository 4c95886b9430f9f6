import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import org.openscience.cdk.interfaces.IAtomContainer;
import org.openscience.cdk.silent.SilentChemObjectBuilder;
import org.openscience.cdk.smiles.SmilesParser;
import org.openscience.cdk.tools.HOSECodeGenerator;

/** Prints CDK's six-sphere code for each atom of each SMILES, then the seconds that they took. */
class CdkHose {
    public static void main(String[] arguments) throws Exception {
        var parser = new SmilesParser(SilentChemObjectBuilder.getInstance());
        parser.kekulise(false);
        var molecules = new ArrayList<IAtomContainer>();
        for (var line : Files.readAllLines(Path.of(arguments[0]))) molecules.add(parser.parseSmiles(line));
        var generator = new HOSECodeGenerator();
        var codes = new StringBuilder();
        long start = System.nanoTime();
        for (var molecule : molecules)
            for (var atom : molecule.atoms()) codes.append(generator.getHOSECode(molecule, atom, 6)).append('\n');
        System.out.println(codes.append((System.nanoTime() - start) / 1e9));
    }
}
